"""Read and write Weka's ARFF format, with the WPI notation for sequences, events and sets."""
