"""What a replay needs of each library. One module for each."""
