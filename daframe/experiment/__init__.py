"""Config → parts → fit → evaluate → a Result. The only I/O here is reading the data and the model file."""
