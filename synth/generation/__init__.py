"""Planning and painting synthetic pairs."""
