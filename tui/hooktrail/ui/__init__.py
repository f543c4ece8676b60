"""The terminal UI. `app` holds the views that `registry` lists; views and widgets know it only as a `Shell`."""
