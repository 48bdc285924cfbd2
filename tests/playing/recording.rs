//! Recording a person at play.
