// Naming racelaw::main!() in a comment does not make a suite.
compile_error!("an unrelated test target was built");
