"""Work outside the calling thread: threads, child processes, and users' own code with its identity."""
