//! Finding and starting engines, and sharing them between clients.

mod attaching;
mod blackboard;
mod child_processes;
mod choosing_godot;
mod clients;
mod concurrency;
mod launch;
mod link;
mod managed;
mod queue;
// It counts open files and threads in /proc.
#[cfg(target_os = "linux")]
mod soak;
