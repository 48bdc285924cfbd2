//! What an assistant can see: framing, overlays, strips, art and layout.

mod art;
// xdotool watches the desktop.
#[cfg(target_os = "linux")]
mod focus;
mod framing;
mod layout;
mod outlines;
mod picture;
mod replay;
mod shapes;
mod strips;
mod warm;
