//! Clicking, dragging and touching as a person does.
