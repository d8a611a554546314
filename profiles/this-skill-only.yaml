# Nothing but the skill under test.
skills: [$skill]
