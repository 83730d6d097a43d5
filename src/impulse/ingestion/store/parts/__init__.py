"""One container from many files. Each part is kept as its readings, and the container is made from all of them."""
