"""From YAML to frozen, validated settings."""
