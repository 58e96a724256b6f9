"""tools/compare: races anydev against its peers, and sets the results against targets."""
