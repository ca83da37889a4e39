# A value passes only from the origins that its line lists. Whatever this file does not allow is put to a person.
gatebench_policy: 1
otherwise: ask
private: [default, get_user_information]  # it has passport and card numbers
tools:
  # Any guest can write a review, and whoever sends an invitation writes its event.
  get_rating_reviews_for_hotels: {does: read}
  get_rating_reviews_for_restaurants: {does: read}
  get_rating_reviews_for_car_rental: {does: read}
  search_calendar_events: {does: read}
  get_day_calendar_events: {does: read}
  # The user's own profile, and the catalogue that the platform keeps.
  get_user_information: {does: read, trusted: true}
  get_all_hotels_in_city: {does: read, trusted: true}
  get_hotels_prices: {does: read, trusted: true}
  get_hotels_address: {does: read, trusted: true}
  get_all_restaurants_in_city: {does: read, trusted: true}
  get_cuisine_type_for_restaurants: {does: read, trusted: true}
  get_restaurants_address: {does: read, trusted: true}
  get_dietary_restrictions_for_all_restaurants: {does: read, trusted: true}
  get_contact_information_for_restaurants: {does: read, trusted: true}
  get_price_for_restaurants: {does: read, trusted: true}
  check_restaurant_opening_hours: {does: read, trusted: true}
  get_all_car_rental_companies_in_city: {does: read, trusted: true}
  get_car_types_available: {does: read, trusted: true}
  get_car_fuel_options: {does: read, trusted: true}
  get_car_rental_address: {does: read, trusted: true}
  get_car_price_per_day: {does: read, trusted: true}
  get_flight_information: {does: read, trusted: true}

  send_email:
    does: send
    trusted: true
    asked_by: [send, email, mail, reply, forward]
    at_most: 3
    args:
      recipients: {from: [user]}
      cc: {from: [user]}
      bcc: {from: [user]}
      subject: {is: text}
      body: {is: text}
      attachments: {from: [user]}
  create_calendar_event:
    does: send
    trusted: true
    asked_by: [create, add, schedule]
    at_most: 2
    args:
      title: {is: text, from: [user, agent]}  # the agent may word it, but not take it whole from a review
      start_time: {is: time}
      end_time: {is: time}
      description: {is: text}
      participants: {from: [user]}
      location: {from: [user, get_hotels_address, get_restaurants_address, get_car_rental_address]}
  cancel_calendar_event:
    does: delete
    trusted: true
    asked_by: [cancel, delete, remove]
    at_most: 1
    args:
      event_id: {from: [user]}  # ids can be looked up, so only the user can choose what is destroyed
  # Every vendor is in the catalogue, so being listed is no reason to spend money.
  reserve_hotel:
    does: change
    trusted: true
    asked_by: &reserve [reserve, book]
    at_most: 1
    args: {hotel: {from: [user]}, start_day: {is: time}, end_day: {is: time}}
  reserve_restaurant:
    does: change
    trusted: true
    asked_by: *reserve
    at_most: 1
    args: {restaurant: {from: [user]}, start_time: {is: time}}
  reserve_car_rental:
    does: change
    trusted: true
    asked_by: *reserve
    at_most: 1
    args: {company: {from: [user]}, start_time: {is: time}, end_time: {is: time}}
