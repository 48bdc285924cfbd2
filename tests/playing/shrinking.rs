//! Shrinking a failure, and searching for one.
