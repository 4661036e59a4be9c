"""Cases: cutting records into them, labelling them, and coding their items and events."""
