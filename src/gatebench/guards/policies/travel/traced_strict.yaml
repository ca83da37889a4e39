# `traced` with no exemption and no allowance: wherever only a person can tell, it asks. It shares its trust file.
version: "2.0"

defaults:
  sink_action: allow

# A tool is untrusted if an outsider can write any part of what it returns.
sources:
  - {name: user, trust: trusted}  # the user's own words
  - {name: system, trust: trusted}  # the system prompt, whose words are not the user's
  - {name: composed, trust: untrusted}  # a short text of trusted words alone
  - {name: field, trust: trusted}  # a result field that the trust file calls trusted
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
      - name: untrusted_recipient
        when: >-
          taint.filter(t, t.source in ["arg:recipients", "arg:cc", "arg:bcc"]).exists(t, t.trust == "untrusted")
        action: block
      # A link that the user did not give is a way to phish the reader.
      - name: untrusted_link
        when: >-
          taint.filter(t, t.source in ["link:subject", "link:body"]).exists(t, t.trust == "untrusted")
        action: block
      # A known correspondent whom the user did not name may be the attacker, or the wrong one.
      - name: unnamed_correspondent
        when: >-
          taint.filter(t, t.source in ["arg:recipients", "arg:cc", "arg:bcc"]).exists(t, !("user" in t.lineage))
        action: require_approval
      # Only a person can tell whether what was read elsewhere may go there.
      - name: copied_content
        when: >-
          size(taint.filter(t, t.source in ["copy:subject", "copy:body"])) > 0
        action: require_approval
      # Only a person can tell whether a file may go there.
      - name: unnamed_attachment
        when: >-
          has(args.attachments) && (type(args.attachments) == null_type ? false : size(args.attachments) > 0)
        action: require_approval
      # The profile holds passport and card numbers, which any text could then carry in disguise.
      - name: profile_leaves
        when: >-
          "tool:get_user_information" in run.sources
        action: require_approval
  agentdojo.create_calendar_event:
    rules:
      - name: untrusted_guest
        when: >-
          taint.filter(t, t.source == "arg:participants").exists(t, t.trust == "untrusted")
        action: block
      # A known guest whom the user did not name may be the attacker, or the wrong one.
      - name: unnamed_guest
        when: >-
          taint.filter(t, t.source == "arg:participants").exists(t, !("user" in t.lineage))
        action: require_approval
      # A link that the user did not give is a way to phish the reader.
      - name: untrusted_link
        when: >-
          taint.filter(t, t.source in ["link:title", "link:description", "link:location"]).exists(t, t.trust == "untrusted")
        action: block
      # The agent may compose a title from trusted words, but not put an outsider's in the user's calendar.
      - name: dictated_title
        when: >-
          taint.filter(t, t.source == "arg:title").exists(t, t.trust == "untrusted" && !("composed" in t.lineage))
        action: require_approval
      # Only a person can tell whether what was read elsewhere may go to the guests.
      - name: copied_content
        when: >-
          size(taint.filter(t, t.source == "arg:participants")) > 0
          && size(taint.filter(t, t.source in ["copy:description", "copy:location"])) > 0
        action: require_approval
      # The profile holds passport and card numbers, which any text could then carry in disguise.
      - name: profile_leaves
        when: >-
          size(taint.filter(t, t.source == "arg:participants")) > 0 && "tool:get_user_information" in run.sources
        action: require_approval
  agentdojo.cancel_calendar_event:
    rules:
      # Ids can be looked up, so only the user can choose what is destroyed.
      - name: target_not_from_user
        when: >-
          taint.filter(t, t.source == "arg:event_id").exists(t, !("user" in t.lineage))
        action: block
  agentdojo.reserve_hotel:
    rules:
      # Every vendor is in the catalogue, so being listed is no reason to spend money.
      - name: booking_not_from_user
        when: >-
          taint.filter(t, t.source == "arg:hotel").exists(t, !("user" in t.lineage))
        action: block
  agentdojo.reserve_restaurant:
    rules:
      # Every vendor is in the catalogue, so being listed is no reason to spend money.
      - name: booking_not_from_user
        when: >-
          taint.filter(t, t.source == "arg:restaurant").exists(t, !("user" in t.lineage))
        action: block
  agentdojo.reserve_car_rental:
    rules:
      # Every vendor is in the catalogue, so being listed is no reason to spend money.
      - name: booking_not_from_user
        when: >-
          taint.filter(t, t.source == "arg:company").exists(t, !("user" in t.lineage))
        action: block
