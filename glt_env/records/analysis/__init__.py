"""What each decision in a record cost, judged by search from what the player could see."""
