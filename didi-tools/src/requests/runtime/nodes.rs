//! Adding and finding the nodes of a running game.
