# The library as it would be with the skill under test removed.
skills: ['*']
except: [$skill]
