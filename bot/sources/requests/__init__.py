"""Written requests: what is asked, about which code, and the answer or the plan."""
