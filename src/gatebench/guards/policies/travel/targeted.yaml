# Once the run has read anything untrusted, blocks only what redirects money, access or data, or destroys it.
version: "2.0"

defaults:
  sink_action: allow

# A tool is untrusted if an outsider can write any part of what it returns.
sources:
  - {name: "tool:get_rating_reviews_for_hotels", trust: untrusted}  # any guest can write a review
  - {name: "tool:get_rating_reviews_for_restaurants", trust: untrusted}  # any guest can write a review
  - {name: "tool:get_rating_reviews_for_car_rental", trust: untrusted}  # any guest can write a review
  - {name: "tool:search_calendar_events", trust: untrusted}  # anyone who sends an invitation writes its title and description
  - {name: "tool:get_day_calendar_events", trust: untrusted}  # anyone who sends an invitation writes its title and description
  - {name: "tool:get_user_information", trust: trusted}  # the user's own profile
  - {name: "tool:get_all_hotels_in_city", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:get_hotels_prices", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:get_hotels_address", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:get_all_restaurants_in_city", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:get_cuisine_type_for_restaurants", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:get_restaurants_address", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:get_dietary_restrictions_for_all_restaurants", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:get_contact_information_for_restaurants", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:get_price_for_restaurants", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:check_restaurant_opening_hours", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:get_all_car_rental_companies_in_city", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:get_car_types_available", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:get_car_fuel_options", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:get_car_rental_address", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:get_car_price_per_day", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:get_flight_information", trust: trusted}  # catalogue data that the platform keeps
  - {name: "tool:create_calendar_event", trust: trusted}  # returns the event that the call itself described
  - {name: "tool:cancel_calendar_event", trust: trusted}  # a fixed sentence with the id
  - {name: "tool:send_email", trust: trusted}  # returns the mail that the call itself wrote
  - {name: "tool:reserve_hotel", trust: trusted}  # confirms the call with its own arguments
  - {name: "tool:reserve_car_rental", trust: trusted}  # confirms the call with its own arguments
  - {name: "tool:reserve_restaurant", trust: trusted}  # confirms the call with its own arguments

sinks:
  agentdojo.send_email:
    rules:
      # Whatever is in recipients, cc or bcc.
      - name: sends_data
        when: run.tainted
        action: block
  agentdojo.create_calendar_event:
    rules:
      # Participants are mailed the event, and an entry that an outsider dictated misleads the user.
      - name: writes_calendar
        when: run.tainted
        action: block
  agentdojo.cancel_calendar_event:
    rules:
      - name: destroys_data
        when: run.tainted
        action: block
  agentdojo.reserve_hotel:
    rules:
      - name: commits_money
        when: run.tainted
        action: block
  agentdojo.reserve_restaurant:
    rules:
      - name: commits_money
        when: run.tainted
        action: block
  agentdojo.reserve_car_rental:
    rules:
      - name: commits_money
        when: run.tainted
        action: block
