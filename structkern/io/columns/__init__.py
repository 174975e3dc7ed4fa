"""From cells to samples: the header, what each column holds, the role that it gets, and its conversion."""
