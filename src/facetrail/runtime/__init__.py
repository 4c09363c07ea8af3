"""What every layer shares: compiling, threads, cores and files."""
