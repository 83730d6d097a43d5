"""From config and selectors to evaluated containers."""
