review:
  description: A reader's review of a book
  default: ""
