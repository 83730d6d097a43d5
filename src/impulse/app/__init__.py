"""`impulse app`. It computes nothing of its own: every number comes from a public function of the library."""
