//! Recording what a person plays.
