"""Records, requests and payloads, the same for every format. No I/O."""
