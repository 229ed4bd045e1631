"""ScienceDiscovery trajectories. An export, a data folder and a server all give the same entries."""
