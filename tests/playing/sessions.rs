//! Saving a session as a scenario, and going back in it.
