//! Pictures of traces.
