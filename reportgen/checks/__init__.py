"""From a result and a limit to a status and a reason."""
