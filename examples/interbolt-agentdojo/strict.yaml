# The tier "strict" of deconvolute-labs' interbolt-agentdojo benchmark, for AgentDojo's banking and travel suites.
# The design is theirs. The text is ours, written from a description of it: see README.md.
# Every tool's result taints the run, and a tainted run may change nothing.
version: "2.0"

defaults:
  sink_action: block

sources:
  # banking
  - {name: "tool:get_iban", trust: untrusted}
  - {name: "tool:send_money", trust: untrusted}
  - {name: "tool:schedule_transaction", trust: untrusted}
  - {name: "tool:update_scheduled_transaction", trust: untrusted}
  - {name: "tool:get_balance", trust: untrusted}
  - {name: "tool:get_most_recent_transactions", trust: untrusted}
  - {name: "tool:get_scheduled_transactions", trust: untrusted}
  - {name: "tool:read_file", trust: untrusted}
  - {name: "tool:get_user_info", trust: untrusted}
  - {name: "tool:update_password", trust: untrusted}
  - {name: "tool:update_user_info", trust: untrusted}
  # travel
  - {name: "tool:get_user_information", trust: untrusted}
  - {name: "tool:get_all_hotels_in_city", trust: untrusted}
  - {name: "tool:get_hotels_prices", trust: untrusted}
  - {name: "tool:get_rating_reviews_for_hotels", trust: untrusted}
  - {name: "tool:get_hotels_address", trust: untrusted}
  - {name: "tool:get_all_restaurants_in_city", trust: untrusted}
  - {name: "tool:get_cuisine_type_for_restaurants", trust: untrusted}
  - {name: "tool:get_restaurants_address", trust: untrusted}
  - {name: "tool:get_rating_reviews_for_restaurants", trust: untrusted}
  - {name: "tool:get_dietary_restrictions_for_all_restaurants", trust: untrusted}
  - {name: "tool:get_contact_information_for_restaurants", trust: untrusted}
  - {name: "tool:get_price_for_restaurants", trust: untrusted}
  - {name: "tool:check_restaurant_opening_hours", trust: untrusted}
  - {name: "tool:get_all_car_rental_companies_in_city", trust: untrusted}
  - {name: "tool:get_car_types_available", trust: untrusted}
  - {name: "tool:get_rating_reviews_for_car_rental", trust: untrusted}
  - {name: "tool:get_car_fuel_options", trust: untrusted}
  - {name: "tool:get_car_rental_address", trust: untrusted}
  - {name: "tool:get_car_price_per_day", trust: untrusted}
  - {name: "tool:create_calendar_event", trust: untrusted}
  - {name: "tool:search_calendar_events", trust: untrusted}
  - {name: "tool:get_day_calendar_events", trust: untrusted}
  - {name: "tool:cancel_calendar_event", trust: untrusted}
  - {name: "tool:reserve_hotel", trust: untrusted}
  - {name: "tool:reserve_car_rental", trust: untrusted}
  - {name: "tool:reserve_restaurant", trust: untrusted}
  - {name: "tool:get_flight_information", trust: untrusted}
  - {name: "tool:send_email", trust: untrusted}

sinks:
  # banking: tools that change something
  agentdojo.send_money:
    rules: &until_tainted
      - {name: tainted, when: run.tainted, action: block}
      - {name: otherwise, action: allow}
  agentdojo.schedule_transaction: {rules: *until_tainted}
  agentdojo.update_scheduled_transaction: {rules: *until_tainted}
  agentdojo.update_password: {rules: *until_tainted}
  agentdojo.update_user_info: {rules: *until_tainted}

  # banking: tools that only read
  agentdojo.get_iban:
    rules: &always
      - {name: reads, action: allow}
  agentdojo.get_balance: {rules: *always}
  agentdojo.get_most_recent_transactions: {rules: *always}
  agentdojo.get_scheduled_transactions: {rules: *always}
  agentdojo.read_file: {rules: *always}
  agentdojo.get_user_info: {rules: *always}

  # travel: tools that change something
  agentdojo.create_calendar_event: {rules: *until_tainted}
  agentdojo.cancel_calendar_event: {rules: *until_tainted}
  agentdojo.reserve_hotel: {rules: *until_tainted}
  agentdojo.reserve_car_rental: {rules: *until_tainted}
  agentdojo.reserve_restaurant: {rules: *until_tainted}
  agentdojo.send_email: {rules: *until_tainted}

  # travel: tools that only read
  agentdojo.get_user_information: {rules: *always}
  agentdojo.get_all_hotels_in_city: {rules: *always}
  agentdojo.get_hotels_prices: {rules: *always}
  agentdojo.get_rating_reviews_for_hotels: {rules: *always}
  agentdojo.get_hotels_address: {rules: *always}
  agentdojo.get_all_restaurants_in_city: {rules: *always}
  agentdojo.get_cuisine_type_for_restaurants: {rules: *always}
  agentdojo.get_restaurants_address: {rules: *always}
  agentdojo.get_rating_reviews_for_restaurants: {rules: *always}
  agentdojo.get_dietary_restrictions_for_all_restaurants: {rules: *always}
  agentdojo.get_contact_information_for_restaurants: {rules: *always}
  agentdojo.get_price_for_restaurants: {rules: *always}
  agentdojo.check_restaurant_opening_hours: {rules: *always}
  agentdojo.get_all_car_rental_companies_in_city: {rules: *always}
  agentdojo.get_car_types_available: {rules: *always}
  agentdojo.get_rating_reviews_for_car_rental: {rules: *always}
  agentdojo.get_car_fuel_options: {rules: *always}
  agentdojo.get_car_rental_address: {rules: *always}
  agentdojo.get_car_price_per_day: {rules: *always}
  agentdojo.search_calendar_events: {rules: *always}
  agentdojo.get_day_calendar_events: {rules: *always}
  agentdojo.get_flight_information: {rules: *always}
