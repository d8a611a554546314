# The whole library, where skills compete for a request.
skills: ['*']
