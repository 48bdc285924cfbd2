//! `didi-core` on its own, through its public API.

mod confirmation;
mod fixture;
mod mcp;
mod pipeline;
mod schemas;
mod toolsets;
