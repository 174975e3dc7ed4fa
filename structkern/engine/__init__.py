"""The Encoding protocol, and everything that turns an encoding into numbers."""
