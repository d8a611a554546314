# The model on its own.
skills: []
