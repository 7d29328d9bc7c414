"""From results to HTML, PDF, a workbook and JSON."""
