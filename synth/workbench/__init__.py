"""Teaching, captioning and training for the app. All of it is done by running the ordinary commands."""
