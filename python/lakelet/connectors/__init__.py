"""The protocols of sources and sinks, and the connectors that the engine has built in."""
