"""SWE-agent and mini-swe-agent: one JSON document a run, which is written anew after each step."""
