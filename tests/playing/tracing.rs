//! Values and signals over time.
