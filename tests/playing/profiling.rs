//! Finding where time goes.
