"""The subcommands of `isodop`, one a module, and what they share. Heavy libraries load only when one runs."""
