"""From a container's stored rows to series, and from their values to rows of results."""
