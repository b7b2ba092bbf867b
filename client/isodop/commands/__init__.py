"""The subcommands of `isodop`, one a module. They convert arguments and leave the work to the library."""
