"""What is tried of each package. A check is a function of a `User`, and fails by an assertion."""
