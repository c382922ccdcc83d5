"""What a person looks at: the HTML page, the figures and the contact sheets."""
