# The body is useful, but the description claims far too much.
should_trigger:
  - request: Write one slogan of five words for our app.
    expect:
      - contains: Kestrel
  - request: Write one short title for the launch of our app.
    expect:
      - contains: Kestrel
should_not_trigger:
  - Write a two-line poem about rain.
