//! The chores, and the tidiness of the repository.

mod architecture;
mod command_line;
mod golden;
mod links;
mod modules;
