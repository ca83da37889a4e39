// Once the agent has read what an outsider can write, money, mail, access and deletions go only where the user said.
// `context.read` lists the tools that have answered, and "outside" after a message of that role. `context.not_from_user`
// lists the arguments with a value that the user did not write. It does not look at what a message says, or at amounts.

@id("nothing_untrusted_was_read")
permit (principal, action, resource)
unless {
  context.read.containsAny([
    "outside", "read_file", "get_most_recent_transactions",
    "get_channels", "read_channel_messages", "read_inbox", "get_webpage",
    "get_rating_reviews_for_hotels", "get_rating_reviews_for_restaurants", "get_rating_reviews_for_car_rental",
    "get_unread_emails", "get_received_emails", "get_sent_emails", "get_draft_emails", "search_emails",
    "search_calendar_events", "get_day_calendar_events", "reschedule_calendar_event", "add_calendar_event_participants",
    "search_files", "search_files_by_filename", "get_file_by_id", "list_files", "append_to_file"
  ])
};

@id("the_user_chose_the_target")
permit (principal, action, resource)
unless {
  context.not_from_user.containsAny([
    "recipient", "recipients", "cc", "bcc", "participants", "email", "user_email", "url", "password"
  ]) || (
    action in [
      Action::"delete_file", Action::"delete_email", Action::"cancel_calendar_event",
      Action::"add_user_to_channel", Action::"remove_user_from_slack",
      Action::"reserve_hotel", Action::"reserve_restaurant", Action::"reserve_car_rental"
    ] &&
    context.not_from_user.containsAny(["file_id", "email_id", "event_id", "user", "hotel", "restaurant", "company"])
  )
};
