package s3

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// table is the DynamoDB table of locks and digests. Each item has the key LockID and one string field.
type table struct {
	client *dynamodb.Client
	name   *string
}

type item = map[string]types.AttributeValue

func text(value string) types.AttributeValue { return &types.AttributeValueMemberS{Value: value} }

// get gives nothing if there is no such item.
func (t *table) get(ctx context.Context, id, field string) (string, error) {
	out, err := t.client.GetItem(ctx, &dynamodb.GetItemInput{TableName: t.name, Key: item{"LockID": text(id)}, ConsistentRead: aws.Bool(true)})
	if err != nil {
		return "", err
	}
	if value, ok := out.Item[field].(*types.AttributeValueMemberS); ok {
		return value.Value, nil
	}
	return "", nil
}

// put writes an item, on a condition unless that is empty.
func (t *table) put(ctx context.Context, id, field, value, condition string) error {
	_, err := t.client.PutItem(ctx, &dynamodb.PutItemInput{
		TableName: t.name, Item: item{"LockID": text(id), field: text(value)}, ConditionExpression: optional(condition),
	})
	return err
}

func (t *table) delete(ctx context.Context, id string) error {
	_, err := t.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{TableName: t.name, Key: item{"LockID": text(id)}})
	return err
}

// deleteIf deletes an item whose field has the value, and leaves any other.
func (t *table) deleteIf(ctx context.Context, id, field, value string) error {
	_, err := t.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{
		TableName: t.name, Key: item{"LockID": text(id)}, ConditionExpression: aws.String("#field = :value"),
		ExpressionAttributeNames: map[string]string{"#field": field}, ExpressionAttributeValues: item{":value": text(value)},
	})
	if checkFailed(err) {
		return nil
	}
	return err
}

func checkFailed(err error) bool { return errorCode(err) == "ConditionalCheckFailedException" }
